"""Read and edit delimited text and Excel workbooks."""
