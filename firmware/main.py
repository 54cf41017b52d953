from dtnd_firmware import wake

wake.run()
