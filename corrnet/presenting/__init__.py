"""The words and the rows of tables that the figures and the report share."""
