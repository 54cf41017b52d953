"""PDF pages as painted shapes, through PDFium. All of it runs in a worker."""
