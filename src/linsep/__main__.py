from linsep.cli import main

main()
