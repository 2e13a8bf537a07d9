"""Run one job: python -m corrnet.workflow FOLDER OUTPUT LOG THREADS. With none, be a worker."""

import gc
import sys
from pathlib import Path

if __name__ == "__main__":
    # Importing makes many objects and no garbage; scanning them would take a fifth of a short job.
    gc.set_threshold(500_000)
    try:
        from corrnet.workflow.jobs import run
        from corrnet.workflow.worker import serve

        gc.freeze()
        # Last, so that a user's model finds the files here, and none of them hides a library.
        sys.path.append(str(Path.cwd()))
        if sys.argv[1:]:
            folder, output, log = map(Path, sys.argv[1:4])
            run(folder, output, log, int(sys.argv[4]))
        else:
            serve(run)
    except KeyboardInterrupt:  # outside a job, there is nothing to say
        sys.exit(130)
    gc.freeze()  # nor is there any use in scanning them at exit
