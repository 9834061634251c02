"""The views of code that is not run: control-flow graphs of source, and bytecode by block."""
