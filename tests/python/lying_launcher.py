"""`lying_launcher.py N WORKER...` sends the file "lie", once, in place of the Nth frame."""

import os
import subprocess
import sys

worker = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
count = 0
while length := worker.stdout.read(8):
    frame = length + worker.stdout.read(int.from_bytes(length, sys.byteorder))
    if count == int(sys.argv[1]) and os.path.exists("lie"):
        with open("lie", "rb") as lie:
            frame = lie.read()
        os.remove("lie")
    sys.stdout.buffer.write(frame)
    sys.stdout.flush()
    count += 1
sys.exit(worker.wait())
