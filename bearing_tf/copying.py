"""Make a new network, or a new adaptation method, for each training.

Keras copies a layer through its config, as it does when saving. That fails for a `Lambda`, and for
many layers and models of a user's own. So here the Python objects themselves are copied.
"""

import inspect
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy as shallow_copy
from copy import deepcopy
from functools import partial
from types import CellType, FunctionType, MethodType
from typing import Any

import keras
import numpy as np
from keras.src.utils.tracking import Tracker

type Backbone = keras.Layer | Callable[[], keras.Layer]
type Copies = dict[int, Any]  # what stands in for each object, by its `id`

# How the names begin under which Keras keeps a model's optimiser, graphs and last training.
_COMPILED = ("compiled", "_compile", "optimizer", "history", "_loss_tracker")
_TRACED = ("train_function", "test_function", "predict_function")
_SEEDING = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed a user's layers that are made in this block, then put the global generators back.

    A layer that is given no seed takes one from Python's `random`. A user's own initializer may
    draw from NumPy's.
    """
    with _SEEDING:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(int(seed))
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


def new_layer(recipe: Backbone) -> keras.Layer:
    """A layer for one training: a copy of the one given, or what its class or function makes."""
    return copy_layer(recipe) if isinstance(recipe, keras.Layer) else recipe()


def new_method(method: Callable[..., Any]) -> Callable[..., Any]:
    """An adaptation method for one training: a new layer, or the function that was given."""
    if isinstance(method.func if isinstance(method, partial) else method, type | keras.Layer):
        return new_layer(method)
    if inspect.isfunction(method):
        seen = inspect.getclosurevars(method)
        if any(
            isinstance(each, keras.Layer) for each in {**seen.globals, **seen.nonlocals}.values()
        ):
            raise ValueError(
                "This adaptation is a function that uses a Keras layer, whose weights would never "
                "be trained. Give a layer with `call(self, source, target)`, or its class."
            )
    return method


def copy_layer(layer: keras.Layer, replacements: Copies | None = None) -> keras.Layer:
    """A copy of a layer or model, with its own weights of the same values and no optimiser state.

    Args:
        layer: If it is not built yet, the copy draws initial weights of its own.
        replacements: Layers to put in the place of inner ones, by the `id` of those.
    """
    return _copy(layer, dict(replacements or {}))


def _copy(part: Any, copies: Copies) -> Any:
    if id(part) not in copies:
        copies[id(part)] = part  # what refers to itself stops here
        copies.setdefault(id(copies), []).append(part)  # so that its id is not reused
        copies[id(part)] = _make_copy(part, copies)
    return copies[id(part)]


def _make_copy(part: Any, copies: Copies) -> Any:
    """What a copied layer holds in place of this. Whatever no training changes is shared."""
    copy = partial(_copy, copies=copies)
    match part:
        case keras.Model() if isinstance(part, keras.Function) or type(part) is keras.Sequential:
            return _copy_graph(part, copies)
        case keras.Layer() | keras.Metric():
            return _copy_attributes(part, copies)
        case keras.Variable():
            return deepcopy(part, {id(part.regularizer): part.regularizer})
        case keras.random.SeedGenerator() | keras.Initializer(_init_seed=None):
            return type(part).from_config(part.get_config())  # it draws a new seed
        case Tracker():  # Keras's record of a layer's weights and inner layers, by their ids
            tracker = Tracker(copy(part.config), part.exclusions)
            tracker.stored_ids = {k: set(map(id, each)) for k, (_, each) in tracker.config.items()}
            tracker.locked = part.locked
            return tracker
        case list() | dict() | set():
            return _copy_container(part, copy)
        case tuple():
            return getattr(part, "_make", tuple)(map(copy, part))
        case partial():
            return partial(copy(part.func), *copy(part.args), **copy(part.keywords))
        case MethodType(__self__=keras.Layer() as owner):
            return MethodType(part.__func__, copy(owner))
        case FunctionType():
            return _copy_function(part, copy)
    return part


def _copy_graph(model: keras.Model, copies: Copies) -> keras.Model:
    copy = copies[id(model)] = keras.models.clone_model(
        model, clone_function=partial(_copy, copies=copies)
    )
    if type(model).call is not type(copy).call:  # a subclass that does more than run its graph
        copy.__class__ = type(model)
        for name, value in _attributes(model).items():
            if name.startswith(("_call_", "call_")) or name not in vars(copy):
                setattr(copy, name, _copy(value, copies))
    return copy


def _copy_attributes(layer: Any, copies: Copies) -> Any:
    copy = copies[id(layer)] = layer.__new__(type(layer))
    vars(copy).update({name: _copy(each, copies) for name, each in _attributes(layer).items()})
    return copy


def _attributes(layer: Any) -> dict[str, Any]:
    # A copy has its own `build`, and TensorFlow fills in its `_self_` attributes when needed.
    state = {k: v for k, v in vars(layer).items() if k != "build" and not k.startswith("_self_")}
    if isinstance(layer, keras.Model):
        state |= {name: None for name in state if name.startswith(_COMPILED + _TRACED)}
    return state | {"_inbound_nodes": [], "_outbound_nodes": []}  # it is part of no graph yet


def _copy_container(old: Any, copy: Callable) -> Any:
    """Keras's own lists and dictionaries tell their layer's tracker of whatever is added later."""
    if hasattr(old, "tracker"):
        new = type(old)()
    else:
        new = shallow_copy(old)
        new.clear()
    if isinstance(old, dict):
        new.update({key: copy(value) for key, value in old.items()})
    else:
        (new.extend if isinstance(old, list) else new.update)([copy(each) for each in old])
    if hasattr(old, "tracker"):
        new.tracker = copy(old.tracker)
    return new


def _copy_function(old: FunctionType, copy: Callable) -> FunctionType:
    """A function such as `lambda x: self.dense(x)` must use the copy's layers."""

    def held(value: Any) -> Any:
        items = value.values() if isinstance(value, dict) else value
        is_data = isinstance(value, list | dict | set) and not any(
            callable(each) or isinstance(each, keras.Variable) for each in items
        )
        return value if is_data else copy(value)

    if "<" not in old.__qualname__:  # defined in a module, where Keras finds it again to save it
        return old
    closure = tuple(CellType(held(cell.cell_contents)) for cell in old.__closure__ or ())
    defaults = tuple(map(held, old.__defaults__ or ()))
    keywords = {name: held(value) for name, value in (old.__kwdefaults__ or {}).items()}
    return FunctionType(old.__code__, old.__globals__, old.__name__, defaults, closure, keywords)
