<Annotations MicronsPerPixel="0.499000">
	<Annotation Id="1" Name="Gland" ReadOnly="0" NameReadOnly="0" LineColorReadOnly="0" Incremental="0" Type="4" LineColor="65280" Visible="1" Selected="1" MarkupImagePath="" MacroName="">
		<Attributes>
			<Attribute Name="Description" Id="0" Value=""/>
		</Attributes>
		<Regions>
			<RegionAttributeHeaders>
				<AttributeHeader Id="9999" Name="Region" ColumnWidth="-1"/>
			</RegionAttributeHeaders>
			<Region Id="1" Type="1" Zoom="0.5" Selected="0" ImageLocation="" ImageFocus="-1" Length="0" Area="0" LengthMicrons="0" AreaMicrons="0" Text="" NegativeROA="0" InputRegionId="0" Analyze="1" DisplayId="1">
				<Attributes/>
				<Vertices>
					<Vertex X="10" Y="20" Z="0"/>
					<Vertex X="50" Y="20" Z="0"/>
					<Vertex X="50" Y="70" Z="0"/>
					<Vertex X="10" Y="70" Z="0"/>
				</Vertices>
			</Region>
			<Region Id="2" Type="2" Zoom="0.5" Selected="0" ImageLocation="" ImageFocus="-1" Length="0" Area="0" LengthMicrons="0" AreaMicrons="0" Text="Dilated gland" NegativeROA="0" InputRegionId="0" Analyze="1" DisplayId="2">
				<Attributes/>
				<Vertices>
					<Vertex X="120" Y="90" Z="0"/>
					<Vertex X="80" Y="30" Z="0"/>
				</Vertices>
			</Region>
			<Region Id="3" Type="0" Zoom="0.5" Selected="0" ImageLocation="" ImageFocus="-1" Length="0" Area="0" LengthMicrons="0" AreaMicrons="0" Text="" NegativeROA="1" InputRegionId="0" Analyze="1" DisplayId="3">
				<Attributes/>
				<Vertices>
					<Vertex X="20" Y="30" Z="0"/>
					<Vertex X="30" Y="30" Z="0"/>
					<Vertex X="30" Y="40" Z="0"/>
				</Vertices>
			</Region>
			<Region Id="4" Type="4" Zoom="0.5" Selected="0" ImageLocation="" ImageFocus="-1" Length="0" Area="0" LengthMicrons="0" AreaMicrons="0" Text="" NegativeROA="0" InputRegionId="0" Analyze="1" DisplayId="4">
				<Attributes/>
				<Vertices>
					<Vertex X="1" Y="1" Z="0"/>
					<Vertex X="9" Y="9" Z="0"/>
				</Vertices>
			</Region>
		</Regions>
		<Plots/>
	</Annotation>
</Annotations>
