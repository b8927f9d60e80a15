# shellcheck shell=bash
# Debian packages of any architecture, unpacked into a folder. Needs no root and leaves the
# system's own package state alone.

# open_archive ARCH STATE [OPTION...]: fetch ARCH's package lists into the folder STATE, and set the array
# `apt` to the options with which apt-get and apt-cache use them.
open_archive() {
	apt_state=$2
	apt=(-oAPT::Architecture="$1" -oAPT::Architectures="$1"
		-oDir::State::Lists="$apt_state/lists" -oDir::State::Status=/dev/null
		-oDir::Cache="$apt_state" -oDebug::NoLocking=1 -oAPT::Sandbox::User="$(id -un)" "${@:3}")
	rm -rf "$apt_state"
	mkdir -p "$apt_state"/{lists,archives}/partial
	apt-get "${apt[@]}" -qq update || true # an unrelated source may lack this architecture
}

# unpack_packages ROOT PACKAGE...: those and all they depend on, without their documentation.
unpack_packages() {
	local root=$1 deb
	mkdir -p "$root"/usr/{bin,sbin,lib,lib64}
	ln -s usr/{bin,sbin,lib,lib64} "$root"
	apt-get "${apt[@]}" -qqy install --download-only --no-install-recommends "${@:2}"
	for deb in "$apt_state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$root" --keep-directory-symlink \
			--exclude={doc,man,info,locale,gconv,unicore,ldscripts,gprofng,'*.pod','*gold','*dwp'}
	done
}
