"""SVG: from XML through styles, transforms and shapes to layers."""
