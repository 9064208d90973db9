// Package figure computes the data of a study's figures from the store alone. The result is a small model of panels and
// layers, so a renderer (package html or plot) draws a few primitives and has no code for any particular figure.
//
// m is the latent dimension. H is a Riemannian metric on the data space, and G = JᵀHJ is its pullback to the latent space
// by a decoder with the Jacobian J. α weights the isometry regulariser, and ε is a parameter of the invden metric.
//
// A Report is meant to be sent as JSON. Every string in it may contain a user's text, and none is markup.
package figure

// Report holds the figures of a study, in the order in which to show them.
type Report struct {
	Figures []Figure `json:"figures"`
	// Classes is indexed by the classes of rows, lines and legend entries. It is empty if rows have no labels.
	Classes []Class `json:"classes,omitempty"`
	Rows    Rows    `json:"rows,omitzero"`
	// ColumnGroups holds the columns by which a reader can colour the points of the figures that have ColoursRows set.
	ColumnGroups []ColumnGroup `json:"-"`
	// View is the initial angle of every three-dimensional panel.
	View ViewAngle `json:"view"`
}

// ViewAngle is the direction from which a three-dimensional panel is seen, in degrees, as Matplotlib defines it.
type ViewAngle struct {
	// Azimuth is the angle about the z axis, from the x axis towards the y axis.
	Azimuth float64 `json:"azimuth"`
	// Elevation is the angle above the xy plane, from -90 to 90.
	Elevation float64 `json:"elevation"`
}

// The view angle of a report that requests none.
const (
	DefaultAzimuth   = -60
	DefaultElevation = 20
)

// The sections of a report, in their order. Each is its own heading.
const (
	LatentSection    = "Latent spaces"
	ObjectiveSection = "Objective"
	GeometrySection  = "Geometry"
	DecoderSection   = "Decoders"
	SweepSection     = "Sweeps"
	TrainingSection  = "Training"
	TrialsSection    = "Other trials"
)

// Figure is a grid of panels that share a legend or a colour scale.
type Figure struct {
	// ID is unique in the report, and made of a to z, digits and hyphens, so it can name a file.
	ID      string `json:"id"`
	Section string `json:"section"`
	Title   string `json:"title"`
	Caption string `json:"caption"`
	// ColumnCount is the number of panels in a row, if the page is wide enough.
	ColumnCount int           `json:"columns"`
	Panels      []Panel       `json:"panels"`
	Legend      []LegendEntry `json:"legend,omitempty"`
	// Scale maps the Values of every HeatMap and Points in the figure to colours.
	Scale *ColourScale `json:"scale,omitempty"`
	// Categories, if given, replaces Scale: the Values of Points are indices into it.
	Categories []Class `json:"categories,omitempty"`
	// ColoursRows is true if the points have their rows' default colours, which a reader may replace by those of a Column.
	ColoursRows bool `json:"colours_rows,omitempty"`
}

// Panel is one pair or triple of axes. Its layers are drawn in the order Images, HeatMap, Points, Lines.
type Panel struct {
	// Title says what is shown, and Subtitle, in smaller type, its scores and the IDs of its trials.
	Title    string `json:"title"`
	Subtitle string `json:"subtitle,omitempty"`
	// TrialIDs holds the IDs of the trials that the panel was made from.
	TrialIDs []string `json:"trials,omitempty"`
	// MissingReason, if set, says why the panel has no data. It is drawn instead of the axes and layers.
	MissingReason string `json:"missing,omitempty"`
	X             Axis   `json:"x"`
	Y             Axis   `json:"y"`
	// Z makes the panel three-dimensional. Such a panel has only Points.
	Z *Axis `json:"z,omitempty"`
	// EqualScales requires one data unit to have the same length on every axis.
	EqualScales bool     `json:"equal,omitempty"`
	Images      *Images  `json:"images,omitempty"`
	HeatMap     *HeatMap `json:"heat,omitempty"`
	Points      *Points  `json:"points,omitempty"`
	Lines       []Line   `json:"lines,omitempty"`
}

// Axis is one direction of a panel.
type Axis struct {
	Label string `json:"label,omitempty"`
	// Min and Max are the initial range, in the data's own units also if IsLog is set. Min is less than Max.
	// Panels that share a range have equal values here.
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	IsLog bool    `json:"log,omitempty"`
	// Ticks replace the renderer's own, if there are any.
	Ticks []Tick `json:"ticks,omitempty"`
	// Hidden omits the axis's line and ticks.
	Hidden bool `json:"hidden,omitempty"`
}

// Tick is a labelled position on an axis.
type Tick struct {
	Position float64 `json:"at"`
	Label    string  `json:"label"`
}

// Points is a scatter plot. In two dimensions, points with higher Values on a Scale are on top, and otherwise those with a
// lower index. A point's colour comes from Values and the figure's Scale or Categories if there are values, or else from
// Colour if that is set. Otherwise it has the colour and marker of its row's class. A NaN value gives MissingColour.
type Points struct {
	X Floats `json:"x"`
	Y Floats `json:"y"`
	Z Floats `json:"z,omitempty"`
	// RowIndices holds each point's index in the report's Rows. If it is empty, point i is row i.
	RowIndices Ints   `json:"rows,omitempty"`
	Values     Floats `json:"values,omitempty"`
	Colour     Colour `json:"colour,omitempty"`
}

// GetRowIndex returns the index of point i in the report's Rows.
func (p *Points) GetRowIndex(i int) int {
	if len(p.RowIndices) == 0 {
		return i
	}
	return int(p.RowIndices[i])
}

// NoClass is the Class of a Line or LegendEntry without a class.
const NoClass = -1

// Line is a polyline. A point with a NaN leaves a gap, so one Line can hold many closed outlines.
type Line struct {
	// Label is shown in the line's tooltip. It equals the label of the line's legend entry, if there is one.
	Label string `json:"label,omitempty"`
	// TrialIDs holds the IDs of the trials that the line was made from, where its panel has several.
	TrialIDs []string `json:"trials,omitempty"`
	// Class lets a filter hide the line with its class's points, or is NoClass.
	Class  int    `json:"class"`
	Colour Colour `json:"colour"`
	X      Floats `json:"x"`
	Y      Floats `json:"y"`
	// Low and High, if given, bound a translucent band around Y.
	Low  Floats `json:"low,omitempty"`
	High Floats `json:"high,omitempty"`
	// Marker, if given, is drawn at each point.
	Marker Marker `json:"marker,omitempty"`
	// MarkerScale, if not 0, multiplies the marker's size.
	MarkerScale float64 `json:"marker_scale,omitempty"`
	Dashed      bool    `json:"dashed,omitempty"`
	// Unconnected draws only the markers.
	Unconnected bool `json:"unconnected,omitempty"`
	// Vertices, if given, describes each point, instead of Label and TrialIDs.
	Vertices []Vertex `json:"vertices,omitempty"`
}

// Vertex describes a point of a Line that represents a candidate.
type Vertex struct {
	Label    string   `json:"label,omitempty"`
	TrialIDs []string `json:"trials"`
}

// HeatMap is a grid of equal cells that fills the ranges of its panel's axes, coloured by the figure's Scale.
type HeatMap struct {
	ColumnCount int `json:"columns"`
	RowCount    int `json:"rows"`
	// Values runs row by row from the bottom left. A cell with a NaN stays blank.
	Values Floats `json:"values"`
	// Texts, if given, holds what to print in each cell.
	Texts []string `json:"texts,omitempty"`
}

// Images is a grid of equal images, joined without gaps in one PNG that fills the ranges of its panel's axes. It is
// enlarged without smoothing.
type Images struct {
	ColumnCount int    `json:"columns"`
	RowCount    int    `json:"rows"`
	PNG         []byte `json:"png"`
}

// ColourScale maps values to colours. Values beyond its range take the colour of its nearer end.
type ColourScale struct {
	Label string  `json:"label"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	// Colours are evenly spaced from Min to Max, and mixed linearly in sRGB.
	Colours []Colour `json:"colours"`
}

// LegendEntry is drawn as its Marker if it has one, and otherwise as a short line.
type LegendEntry struct {
	Label string `json:"label"`
	// Class indexes Report.Classes, or is NoClass.
	Class  int    `json:"class"`
	Colour Colour `json:"colour"`
	Marker Marker `json:"marker,omitempty"`
	Dashed bool   `json:"dashed,omitempty"`
}

// Class is a class label with its colour and marker, which are the same in every figure.
type Class struct {
	Name   string `json:"name"`
	Colour Colour `json:"colour"`
	Marker Marker `json:"marker"`
}

// Rows describes the dataset rows that points refer to. The rows of all splits are shuffled with a fixed seed, so that
// every prefix is a random sample, and no class is drawn on top of the others.
type Rows struct {
	// ClassIndices is empty if rows have no labels.
	ClassIndices Ints `json:"class,omitempty"`
	// SplitIndices holds each row's index in SplitNames, and SourceRows its zero-based position in the input file.
	SplitNames   []string `json:"splits,omitempty"`
	SplitIndices []byte   `json:"split,omitempty"`
	SourceRows   Ints     `json:"source,omitempty"`
	// IDs is empty if rows have no ids.
	IDs []string `json:"ids,omitempty"`
	// ColumnNames names a table's leading columns. Cells holds their values in the file's units, as text and row by row,
	// for the first len(Cells) rows.
	ColumnNames []string   `json:"columns,omitempty"`
	Cells       [][]string `json:"cells,omitempty"`
	Sprites     *Sprites   `json:"sprites,omitempty"`
}

// Sprites holds thumbnails of the first Count rows in one image, row by row from the top left, ColumnCount across, each
// Width by Height pixels.
type Sprites struct {
	Count       int `json:"count"`
	ColumnCount int `json:"columns"`
	Width       int `json:"width"`
	Height      int `json:"height"`
	// Image is a PNG file or, for a large sheet, a JPEG file.
	Image []byte `json:"image"`
}
