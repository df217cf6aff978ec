# Wireshark's global folder for Lua plugins, when the two share a prefix.
install_data('flowsign.lua', install_dir: get_option('libdir') / 'wireshark' / 'plugins')
