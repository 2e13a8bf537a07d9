"""SPLiT and the other rules in plain NumPy: the oracle of the tests and the baseline of speed."""

import numpy as np

from corrnet import SplitNetwork


def polar(matrix: np.ndarray) -> np.ndarray:
    """The nearest matrix with orthonormal columns, by SVD."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def gram_schmidt(matrix: np.ndarray) -> np.ndarray:
    """The same span by QR, without flipping any column."""
    basis, triangle = np.linalg.qr(matrix)
    return basis * np.sign(np.diag(triangle))


class PlainRule:
    """The weights of a new network's rule, and that rule's step."""

    def __init__(self, network: SplitNetwork, orthonormalize) -> None:
        self.name, self.rate, self.rng = network.options.rule, network.rule.rate, network.rng
        self.n, self.orthonormalize = network.options.n_units, orthonormalize
        self.w, self.inverse = network.rule.weights.copy(), np.eye(self.n)
        self.mean_x = self.mean_target = 0
        self.oja = 0.2 / (network.options.n_dimensions if network.options.constrained else self.n)
        if self.name == "split":
            self.w, self.basis = self.w.T, network.manifold
        if self.name == "ideal_observer":
            self.readout, self.correction = network.rule.readout, np.zeros((self.n, self.n))

    def gain(self, v: np.ndarray) -> np.ndarray:
        """One step of recursive least squares."""
        product = self.inverse @ v
        gain = product / (1 + v @ product)
        self.inverse -= np.outer(gain, product)
        return gain

    def step(self, x: np.ndarray, previous: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The output, before learning from it."""
        name, rate, w = self.name, self.rate, self.w
        v = previous if name == "predictive_coding" else np.tanh(x) if name == "olms" else x
        if name == "split":
            centred = x - x.mean()
            v = self.basis.T @ centred
            self.basis = self.orthonormalize(
                self.basis + self.oja * np.outer(centred - self.basis @ v, v)
            )
        y = self.readout @ x if name == "ideal_observer" else w @ v
        error = target - y
        if name == "split":
            w += rate * np.outer(error, v) / (1e-6 + v @ v)
        elif name in ("force", "predictive_coding"):
            w += rate * np.outer(error, self.gain(v))
        elif name == "ideal_observer":
            self.correction += np.outer(np.linalg.pinv(self.readout) @ error, self.gain(np.tanh(x)))
        elif name == "olms":
            w += rate * np.outer(error, v)
        elif name == "bayesian":
            noise = np.sqrt(2 * rate * 1e-4) * self.rng.standard_normal(w.shape)
            w += rate * (np.outer(error, x) - w) + noise
        elif name == "continuous":
            w += (
                rate * np.outer(error, x) / (1e-6 + x @ x)
                - 0.001 * w
                + 0.05 * np.sqrt(0.001) * self.rng.standard_normal(w.shape)
            )
        else:
            self.mean_x += rate * (x - self.mean_x)
            self.mean_target += rate * (target - self.mean_target)
            w += rate * np.outer(target - self.mean_target, x - self.mean_x)
            w /= np.where(total := abs(w).sum(axis=1, keepdims=True), total, 1)
        return y


def plain_run(
    network: SplitNetwork, targets: np.ndarray, *, teacher: bool | None = None, orthonormalize=polar
) -> np.ndarray:
    """The outputs that a new `network` should give; it uses up that network's noise."""
    options, circuit, rule = network.options, network.circuit, PlainRule(network, orthonormalize)
    x, u, complement = network.state, network.manifold, circuit.complement.T
    signal, outputs = np.zeros(options.n_outputs), []
    for target in targets:
        rates = np.tanh(x)
        drive = (
            circuit.recurrent @ (u.T @ rates if options.constrained else rates)
            + circuit.feedback @ signal
        )
        if options.feedback_form == "decoder" or rule.name == "ideal_observer":
            extra = (
                rule.basis @ rule.w.T @ signal if rule.name == "split" else rule.correction @ rates
            )
            drive += u.T @ extra if options.constrained else extra
        drive += options.noise * network.rng.standard_normal(len(drive))
        drive = u @ drive if options.constrained else drive
        previous, x = x, x + 0.001 / options.tau * (drive - x)
        if options.constrained:
            x = u @ (u.T @ x)
        outputs.append(rule.step(x, previous, target))
        if teacher or (teacher is None and rule.name in ("split", "predictive_coding")):
            signal = target
        elif teacher is False or rule.name == "force":
            signal = outputs[-1]
        if options.drift:
            cosine, sine = np.cos(circuit.turn), np.sin(circuit.turn)
            u, complement = u * cosine + complement * sine, complement * cosine - u * sine
    return np.array(outputs)
