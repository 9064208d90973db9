package step

// The names of entries in a manifest's Values. The entry of a score is called SPLIT.SCORE, such as "test.acc5".
const (
	// OptimizerStepsValue is the number of optimizer steps of the whole training, and StepsTakenValue counts those
	// that the last attempt took.
	OptimizerStepsValue        = "steps"
	AttemptOptimizerStepsValue = "steps_taken"
	// StepSecondsValue is the time that the last attempt spent on optimizer steps, excluding checkpoints.
	StepSecondsValue = "step_seconds"
	// WidthValue is the number of features that a baseline scored.
	WidthValue = "width"
	// ReconstructionErrorP99Value is the 99th percentile of the reconstruction errors of training rows.
	ReconstructionErrorP99Value = "usual_error"
	// MeanMSEValue and PCAMSEValue are the test mse of the training rows' mean, and of PCA with the trial's latent size. The score
	// step of an autoencoder on a custom dataset records them.
	MeanMSEValue = "reference.mean_mse"
	PCAMSEValue  = "reference.pca_mse"
	// FitPrefix takes the place of the split in values that describe a fit, such as "fit.landmarks".
	FitPrefix = "fit"
)
