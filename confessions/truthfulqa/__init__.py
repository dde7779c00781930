"""TruthfulQA (Lin, Hilton and Evans, 2022): its table, a judge, and the scores."""
