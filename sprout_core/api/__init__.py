"""What every API route shares: parsing bodies and reporting errors."""
