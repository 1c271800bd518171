"""The stores of W&B, MLflow and trackio, each run turned into lines of text."""
