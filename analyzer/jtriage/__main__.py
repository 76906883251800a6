from jtriage.cli import main

main(prog_name="jtriage")
