from geneloom.cli import main

main()
