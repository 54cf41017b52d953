"""What the viper tracker is measured against, on the same emulated chip."""
