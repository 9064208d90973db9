package matrix

// ImageShape is the size of an image or a feature map. A row holds an image in channel, height, width order, as in PyTorch.
type ImageShape struct {
	Channels int `json:"channels"`
	Height   int `json:"height"`
	Width    int `json:"width"`
}

// Size returns the number of values in an image, which is the width of its row.
func (s ImageShape) Size() int { return s.Channels * s.Height * s.Width }
