"""From a question and stored passages to a draft and its evidence. Imports no Django."""
