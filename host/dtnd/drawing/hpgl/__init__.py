"""HP-GL and HP-GL/2: from instructions through a plotter's state to painted shapes."""
