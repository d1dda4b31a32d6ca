<?xml version="1.0"?>
<ASAP_Annotations>
	<Annotations>
		<Annotation Name="Annotation 0" Type="Polygon" PartOfGroup="Tumor" Color="#F4FA58">
			<Coordinates>
				<Coordinate Order="0" X="10,5" Y="20" />
				<Coordinate Order="1" X="60" Y="25,25" />
				<Coordinate Order="2" X="30" Y="80" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Annotation 1" Type="Dot" PartOfGroup="Mitosis" Color="#F4FA58">
			<Coordinates>
				<Coordinate Order="0" X="100" Y="50" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Annotation 2" Type="Measurement" PartOfGroup="None" Color="#F4FA58">
			<Coordinates>
				<Coordinate Order="0" X="1" Y="1" />
				<Coordinate Order="1" X="9" Y="9" />
			</Coordinates>
		</Annotation>
	</Annotations>
	<AnnotationGroups>
		<Group Name="Tumor" PartOfGroup="None" Color="#64FE2E">
			<Attributes />
		</Group>
		<Group Name="Mitosis" PartOfGroup="None" Color="#64FE2E">
			<Attributes />
		</Group>
	</AnnotationGroups>
</ASAP_Annotations>
