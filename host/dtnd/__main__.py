from dtnd.cli.main import main

main()
