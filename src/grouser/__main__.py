from grouser.cli.main import main

main()
