from ascend_sim._tools.cli import main

main()
