//! The driver and the devices, as the plugin and the command see them.
