"""Made-up deposits, and a loopback server that serves them as G-Node is reported to."""

import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import h5py
import hdf5storage
import numpy as np
from scipy.io import savemat

import corrnet

DOI = "10.12751/g-node.vnj8ip"
DAYS, N_STIMULI, N_TRIALS = (1, 3, 5, 7), 6, 10
# Two fields have as many neurons as there are trials or stimuli; the others settle their axes.
NEURONS = {(1, 1): 13, (1, 2): 10, (2, 1): 6, (2, 2): 15, (3, 1): 14}
SIZES = {"days": DAYS, "n_stimuli": N_STIMULI, "n_trials": N_TRIALS}
EXPECTED = SIZES | {"n_mice": 3, "n_fields": 5, "n_neurons": sum(NEURONS.values())}
PAGE = b"<html><h1>504 Gateway Time-out</h1></html>"


def responses(neurons=NEURONS):
    """(day, neuron, stimulus, trial) by mouse and field."""
    rng = np.random.default_rng(0)
    return {
        key: rng.normal(size=(n, N_STIMULI, 1)) + rng.normal(size=(4, n, N_STIMULI, N_TRIALS))
        for key, n in neurons.items()
    }


def assert_same_study(sheet, truth, **reading):
    """The sheet gives every field's responses, and groups the fields into the right mice."""
    fields, mice = corrnet.read_study(sheet, **reading).fields, set()
    by_size = {values.shape[1]: key for key, values in truth.items()}
    assert len(fields) == len(truth)
    for field in fields:
        data = field.load()
        key = by_size.pop(data.sizes["neuron"])
        assert tuple(data["day"].values) == DAYS
        np.testing.assert_allclose(data["responses"].values, truth[key], atol=1e-6)
        mice.add((field.mouse, key[0]))
    assert len(mice) == len(dict(mice)) == len({mouse for mouse, _ in truth})


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, values)


def cell(items):
    result = np.empty((1, len(items)), object)
    for index, item in enumerate(items):
        result[0, index] = item
    return result


def mat_per_field(folder, truth):
    for (mouse, field), values in truth.items():
        extras = {"xy": np.ones((values.shape[1], 2)), "tuning": values.mean(-1), "rate": 5.0}
        variables = {"resp": values.transpose(1, 2, 3, 0), **extras}
        savemat(folder / f"Mouse{mouse}_FOV{field}.mat", variables)


def nested_cells(folder, truth):
    mice = [[v.transpose(3, 2, 1, 0) for (m, _), v in truth.items() if m == n] for n in (1, 2, 3)]
    data = {"data": cell([cell(fields) for fields in mice])}
    hdf5storage.savemat(str(folder / "all.mat"), data, store_python_metadata=False)


def nested_groups(folder, truth):
    with h5py.File(folder / "study.h5", "w") as file:
        for (mouse, field), values in truth.items():
            for session, day in enumerate(values):
                name = f"{['ada', 'bo', 'cy'][mouse - 1]}/fov_{field}/session_{session}/events"
                file[name] = day.transpose(2, 0, 1)


def npy_per_day(folder, truth):
    for (mouse, field), values in truth.items():
        cage = {1: "C6_M4", 2: "C7_M4", 3: "C7_M5"}[mouse]
        for day, each in zip(DAYS, values, strict=True):
            save(folder / "data" / cage / f"field{field}_day{day}.npy", each)


def labelled_trials(folder, truth):
    rng = np.random.default_rng(1)
    for number, ((mouse, _), values) in enumerate(truth.items()):
        sounds = rng.permutation(np.arange(N_STIMULI).repeat(N_TRIALS))
        trials = np.empty((*values.shape[:2], len(sounds)))
        trials[..., np.argsort(sounds, kind="stable")] = values.reshape(trials.shape)
        extras = {"animal_id": f"x{mouse}", "order": np.arange(len(sounds))}
        np.savez(folder / f"rec{number}.npz", activity=trials, sound=sounds, **extras)


def time_resolved(folder, truth):
    """The response is in samples 2 and 3 of 7."""
    for (mouse, field), values in truth.items():
        course = values[..., None] * [0, 0, 1.5, 0.5, 3, 0, 0]
        save(folder / f"m{mouse}f{field}.npy", course.transpose(1, 0, 2, 3, 4))


def zipped(files, compression=zipfile.ZIP_STORED):
    """A zip of a folder, or of contents by name."""
    if not isinstance(files, dict):
        paths = sorted(path for path in files.rglob("*") if path.is_file())
        files = {path.relative_to(files).as_posix(): path.read_bytes() for path in paths}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            # With a name alone, the entry would carry the clock's time.
            entry = zipfile.ZipInfo(name) if isinstance(name, str) else name
            archive.writestr(entry, content, compression)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    """Each request meets the next of `server.faults`, a text of words."""

    def do_GET(self):
        server = self.server
        server.seen.append(self.headers)
        faults = server.faults.pop(0).split() if server.faults else []
        if "python" in self.headers["User-Agent"].lower():
            return self.reply(403, PAGE)
        if self.path != f"/{DOI}/10.12751_g-node.vnj8ip.zip":
            return self.reply(404, PAGE)
        if faults and faults[0].isdigit():
            return self.reply(int(faults[0]), PAGE)
        if "replaced" in faults:
            server.content, server.validator = server.replacement, {"ETag": '"new"'}
        content, headers, status = server.content, dict(server.validator), 200
        unchanged = self.headers["If-Range"] in headers.values() or "ignores-if-range" in faults
        if self.headers["Range"] and unchanged and "ignores-range" not in faults:
            start = int(self.headers["Range"][6:-1]) - 10 * ("wrong-range" in faults)
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            content, status = content[start:], 206
        return self.reply(status, content, headers, faults)

    def reply(self, status, content, headers=None, faults=()):
        self.send_response(status)
        length = {} if "no-length" in faults else {"Content-Length": str(len(content))}
        for name, value in (length | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if {"cut", "stall"} & {*faults} else content)
        if "stall" in faults:
            self.server.ended.wait()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.faults, server.validator = [], [], {"ETag": '"old"'}
        server.address, server.ended = f"http://127.0.0.1:{server.server_port}", threading.Event()
        server.handle_error = lambda *arguments: None  # clients hang up on purpose
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
