"""Hard, soft and external links."""

import h5py

from .sample import CLEAN, case, odd


def _external(s, stored, named=None):
    path = s.other(stored)
    s.put("pad", h5py.ExternalLink(named or stored, "data"))
    return path


case("hard-link", lambda s: (s.file.move(s.clusters["pad"].name, "extra/pad"), s.put("pad", s.file["extra/pad"])))
case("soft-link", lambda s: (s.frame.move("tracks", "/extra/t"), s.put("./tracks", h5py.SoftLink("/extra/t"))))
case("soft-link-relative", lambda s: (s.clusters.move("pad", "kept"), s.put("pad", h5py.SoftLink("./kept"))))
case("soft-link-dangling", lambda s: s.put("pad", h5py.SoftLink("/gone")), "pad.*link to /gone")
case("soft-link-to-itself", lambda s: s.put("pad", h5py.SoftLink("pad")), "pad.*link")
case("optional-column-dangling", lambda s: s.put("tracks/ok", h5py.SoftLink("/gone")), "ok.*link to /gone")
case("frame-dangling", lambda s: s.put("/frames/tf1", h5py.ExternalLink("gone.h5", "/")), r"tf1.*link.*gone\.h5")
case("external-link", lambda s: _external(s, "parts/a.h5"))
case("external-link-missing", lambda s: _external(s, "a.h5").unlink(), r"pad.*link to data in a\.h5")
case("external-link-moved", lambda s: _external(s, "a.h5", "/no/such/folder/a.h5"))
case("external-link-in-the-current-folder", lambda s: _external(s, "current/a.h5", "a.h5"))
case("external-link-locked", lambda s: s.locked.append(_external(s, "a.h5")), "pad.*still being written")


@odd()
def external_link_by_prefix(s):
    s.environment["HDF5_EXT_PREFIX"] = str(_external(s, "parts/a.h5", "a.h5").parent)


@odd(r"pad.*link.*a\.h5")
def external_link_to_a_missing_dataset(s):
    s.put("pad", h5py.ExternalLink(s.other("a.h5"), "gone"))


@odd()
def frame_in_another_file(s):
    with h5py.File(s.subfolder("parts") / "frame.h5", "w") as file:
        file.copy(s.frame, "frame")
        del file["frame/clusters/pad"]
        file["frame/clusters/pad"] = h5py.ExternalLink(s.other("parts/a.h5").name, "data")
    s.file["frames/tf1"] = h5py.ExternalLink("parts/frame.h5", "frame")
    s.expected["tf1"] = CLEAN
