"""
The one road: reading, analysis, the gate and the files. The layers meet only here.

The command, Python and the zoo differ only in how they make a Request and show progress.
"""
