"""Plays a desktop's panel on the test's own bus: hosts tray icons and receives notifications.

It prints a line of JSON for each notification and each change to the tray. On standard input it
takes `click TEXT`, for the menu item with that text in it, and `tap`, for the last notification.
"""

import json
import sys
import time
import zlib

from gi.repository import Gio, GLib

ITEM, MENU = "org.kde.StatusNotifierItem", "com.canonical.dbusmenu"
WATCHER, NOTIFIER = Gio.DBusNodeInfo.new_for_xml("""<node>
  <interface name="org.kde.StatusNotifierWatcher">
    <method name="RegisterStatusNotifierItem"><arg type="s"/></method>
    <property name="IsStatusNotifierHostRegistered" type="b" access="read"/>
  </interface>
  <interface name="org.freedesktop.Notifications">
    <method name="Notify">
      <arg type="s"/><arg type="u"/><arg type="s"/><arg type="s"/><arg type="s"/>
      <arg type="as"/><arg type="a{sv}"/><arg type="i"/><arg type="u" direction="out"/>
    </method>
  </interface>
</node>""").interfaces

bus = Gio.bus_get_sync(Gio.BusType.SESSION)
state = {"owner": None, "notices": 0}


def tell(**event):
    print(json.dumps({**event, "at": time.time() * 1000}), flush=True)


def call(path, interface, method, signature, *arguments):
    parameters = GLib.Variant(signature, arguments)
    return bus.call_sync(state["owner"], path, interface, method, parameters, None, 0, 5000).unpack()


def read_tray():
    (icon,) = call("/StatusNotifierItem", "org.freedesktop.DBus.Properties", "GetAll", "(s)", ITEM)
    _, (_, _, items) = call(icon["Menu"], MENU, "GetLayout", "(iias)", 0, -1, [])
    return icon, [(number, item) for number, item, _ in items if "label" in item]


def report_tray(*_):
    try:
        icon, items = read_tray()
    except GLib.Error:
        return
    tell(
        menu=[item["label"] + (" ✓" if item.get("toggle-state") == 1 else "") for _, item in items],
        tooltip=icon["ToolTip"][3],
        icon=zlib.crc32(bytes(icon["IconPixmap"][0][2])),
    )


def on_call(_bus, sender, _path, _interface, method, arguments, reply):
    if method == "Notify":
        state["notices"] += 1
        tell(notification=f"{arguments[3]} | {arguments[4]}")
        return reply.return_value(GLib.Variant("(u)", (state["notices"],)))
    state["owner"] = sender
    reply.return_value(None)
    bus.signal_subscribe(sender, None, None, None, None, 0, report_tray)
    GLib.timeout_add(100, report_tray)


def on_command(*_):
    command, _, text = sys.stdin.readline().strip().partition(" ")
    if command == "click":
        icon, items = read_tray()
        number = next(number for number, item in items if text in item["label"])
        call(icon["Menu"], MENU, "Event", "(isvu)", number, "clicked", GLib.Variant("i", 0), 0)
    elif command == "tap":
        tapped = GLib.Variant("(us)", (state["notices"], "default"))
        bus.emit_signal(None, "/org/freedesktop/Notifications", NOTIFIER.name, "ActionInvoked", tapped)
    return command != ""


for path, interface in [("/StatusNotifierWatcher", WATCHER), ("/org/freedesktop/Notifications", NOTIFIER)]:
    bus.register_object(path, interface, on_call, lambda *_: GLib.Variant("b", True), None)
    name = GLib.Variant("(su)", (interface.name, 0))
    bus.call_sync("org.freedesktop.DBus", "/", "org.freedesktop.DBus", "RequestName", name, None, 0, 5000)
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, on_command)
tell(ready=True)
GLib.MainLoop().run()
