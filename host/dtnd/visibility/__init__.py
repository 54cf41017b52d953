"""From painted shapes to what a viewer sees of them: lines, and regions with tones."""
