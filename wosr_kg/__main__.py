from wosr_kg.cli import main

main()
