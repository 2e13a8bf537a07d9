"""One reader for each format of recording; `formats` has the table of them."""
