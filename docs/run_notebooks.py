"""Run notebooks, and save their outputs as they are committed: `python docs/run_notebooks.py FILE...`.

Sliders need a live kernel, so only their still pictures are kept.
"""

import sys
import tempfile

import nbclient
import nbformat

from bearing_tf.storage import atomic_path

WIDGET = "application/vnd.jupyter.widget-view+json"


def run(path: str) -> None:
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as folder:
        options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
        nbclient.execute(notebook, folder, **options)
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [each for each in cell.outputs if WIDGET not in each.get("data", {})]
            for output in cell.outputs:
                if "image/png" in output.get("data", {}):
                    output.data.pop("text/html", None)
    with atomic_path(path) as scratch:
        nbformat.write(notebook, scratch)


if __name__ == "__main__":
    for each in sys.argv[1:]:
        run(each)
