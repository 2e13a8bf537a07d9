"""The one reader of tables: text, workbooks, Parquet and MATLAB."""
