"""Each person's acoustic and gaze features, and the model that scores them."""
