"""Training the linear models, and measuring the classifier against labels."""
