"""What every app uses and none owns. It has no database models."""
