from ascend_sim._cli import main

main()
