"""A small window that offers one path to a drag, as a file manager does."""

import pathlib
import sys

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk

uri = pathlib.Path(sys.argv[1]).as_uri()
button = Gtk.Button(label="Drag me")
button.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
button.drag_source_add_uri_targets()
button.connect("drag-data-get", lambda _widget, _context, data, _info, _time: data.set_uris([uri]))

window = Gtk.Window(title="drag-source", default_width=120, default_height=80)
window.add(button)
window.move(1460, 20)
window.show_all()
Gtk.main()
