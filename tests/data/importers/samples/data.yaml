train: ../train/images
val: ../valid/images

nc: 2
names: ['RBC', 'WBC']

roboflow:
  project: cells
  version: 1
