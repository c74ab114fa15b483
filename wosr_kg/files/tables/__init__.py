"""Rows and cells, from delimited text, workbooks and data frames. `table_rows` is the way in."""
