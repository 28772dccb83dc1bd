"""Brings Hadoop's `FileStatus` objects from the JVM to Python. Each call through py4j is a round trip."""

from functools import cached_property
from typing import Any

# The path, whether it is a folder, its size, and when it was modified, in milliseconds.
Status = tuple[str, bool, int, int]
_GETTERS = ("getPath", "isDirectory", "getLen", "getModificationTime")
# Hadoop normalises its paths, so none of them holds this.
_SEPARATOR = "/../"


class Statuses:
    def __init__(self, gateway: Any) -> None:
        self._gateway, jvm = gateway, gateway.jvm
        self._iterators = getattr(jvm, "org.apache.commons.collections4.IteratorUtils")
        self._collect = getattr(jvm, "org.apache.commons.collections4.CollectionUtils").collect
        self._join = getattr(jvm, "org.apache.commons.lang3.StringUtils").join

    def one(self, status: Any) -> Status:
        path, is_folder, size, modified = (getattr(status, getter)() for getter in _GETTERS)
        return path.toString(), is_folder, size, modified

    def many(self, array: Any) -> list[Status]:
        """Each field of all of them comes as one text, so a folder takes the same few calls whatever it holds."""
        statuses = self._iterators.toList(self._iterators.getIterator(array))
        texts = [self._join(self._collect(statuses, getter), _SEPARATOR) for getter in self._getters]
        rows = zip(*(text.split(_SEPARATOR) for text in texts if text), strict=True)
        return [(path, is_folder == "true", int(size), int(modified)) for path, is_folder, size, modified in rows]

    @cached_property
    def _getters(self) -> list[Any]:
        """As `FileStatus::getPath` and so on would be in Java."""
        lang = self._gateway.jvm.java.lang
        status = lang.Class.forName("org.apache.hadoop.fs.FileStatus")
        function = lang.Class.forName("org.apache.commons.collections4.Transformer")
        lookup, no_arguments = lang.invoke.MethodHandles.publicLookup(), self._gateway.new_array(lang.Class, 0)
        handles = [lookup.unreflect(status.getMethod(getter, no_arguments)) for getter in _GETTERS]
        return [lang.invoke.MethodHandleProxies.asInterfaceInstance(function, handle) for handle in handles]
