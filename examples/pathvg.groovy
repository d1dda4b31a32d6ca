// Runs pathvg on the image that is open in QuPath, or only inside the selected annotations, and adds what it finds.
// Open it with Automate > Script editor, set the first three lines, and press Run.

def program = "pathvg"       // Its whole path, unless QuPath's PATH has it.
def checkpoints = ["nuclei"] // Or the folders of your own models.
def texts = []               // Such as ["Inflammatory cell within 50 um of Epithelial cell"]; by default every class.

import java.nio.file.Files
import qupath.lib.common.GeneralTools
import qupath.lib.io.PathIO

def server = getCurrentServer()
def slide = GeneralTools.toPath(server.getURIs().first())
if (slide == null) throw new IOException("pathvg needs an image that is a file on this computer")

def folder = Files.createTempDirectory("pathvg")
def command = [program, "search", "--slide", slide, "--output_dir", folder.resolve("found")]
checkpoints.each { command += ["--checkpoint", it] }
texts.each { command += ["--text", it] }

def calibration = server.getPixelCalibration()
if (calibration.hasPixelSizeMicrons()) command += ["--mpp", calibration.getAveragedPixelSizeMicrons()]

def selected = getSelectedObjects().findAll { it.isAnnotation() || it.isTMACore() }
if (!selected.isEmpty()) {
    def region = folder.resolve("region.geojson")
    exportObjectsToGeoJson(selected, region.toString(), "FEATURE_COLLECTION")
    command += ["--region", region]
}

// Each word goes to the program as it is, without a shell.
def process = new ProcessBuilder(command.collect { it.toString() }).redirectErrorStream(true).start()
process.getInputStream().eachLine { println it }
if (process.waitFor() != 0) throw new IOException("pathvg failed; the lines above say why")

addObjects(PathIO.readObjects(folder.resolve("found/regions.geojson").toFile()))
println "The tables and the report are in ${folder.resolve('found')}"
