# shellcheck shell=bash
# Installs what the lists in tools/packages name; the README there says which list serves what.
# Source this from the top of the project.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/dwell-dev

# listed FILE...: the names in those of the lists that exist.
listed() {
	local list
	for list; do
		[[ ! -e $list ]] || awk '{ sub(/#.*/, ""); sub(/\r/, "") } NF { print $1 }' "$list"
	done | sort -u
}

# conda_list_serves NAME PURPOSE, for the list conda-NAME.txt.
conda_list_serves() {
	local first=${1%%-*}
	if [[ $first == lint || $first == bench || -e tools/commands/$first ]]; then
		[[ $first == "$2" ]]
	else
		[[ $2 == test ]]
	fi
}

# need_conda NAME: each list has a prefix of its own, so that lists cannot conflict.
need_conda() {
	local prefix=$cache/conda/$1 packages
	mapfile -t packages < <(listed "tools/packages/conda-$1.txt")
	PATH=$PATH:$prefix/bin
	[[ $(cat "$prefix/.listed" 2>/dev/null) != "${packages[*]}" ]] || return 0
	if ! command -v micromamba >/dev/null; then
		echo "micromamba is not installed: what needs ${packages[*]} is skipped," \
			"unless that is on PATH." >&2
		[[ -z ${CI:-} ]]
		return
	fi
	echo "Installing ${packages[*]} from conda-forge" >&2
	rm -rf "$prefix"
	micromamba create -qy -p "$prefix" -c conda-forge "${packages[@]}" >&2
	echo "${packages[*]}" >"$prefix/.listed"
}

# need_npm NAME: the tests only read these packages, so none of their scripts runs.
need_npm() {
	local prefix=$cache/npm/$1 packages
	mapfile -t packages < <(listed "tools/packages/npm-$1.txt")
	export NODE_PATH=${NODE_PATH:+$NODE_PATH:}$prefix/node_modules
	[[ $(cat "$prefix/.listed" 2>/dev/null) != "${packages[*]}" ]] || return 0
	if ! command -v npm >/dev/null; then
		echo "npm is not installed: what needs ${packages[*]} is skipped." >&2
		[[ -z ${CI:-} ]]
		return
	fi
	echo "Installing ${packages[*]} from npm" >&2
	rm -rf "$prefix"
	npm install --prefix "$prefix" --loglevel error --ignore-scripts --no-save --no-audit \
		--no-fund --no-update-notifier "${packages[@]}" >&2
	echo "${packages[*]}" >"$prefix/.listed"
}

# need PURPOSE...: install the packages for each, and put conda-forge's programs on PATH.
need() {
	local purpose list lists=() packages
	for purpose; do lists+=(tools/packages/"$purpose"-*.txt); done
	mapfile -t packages < <(listed "${lists[@]}")
	((${#packages[@]} == 0)) || tools/install-debian "${packages[@]}"
	for list in tools/packages/conda-*.txt; do
		list=${list#*/conda-} list=${list%.txt}
		for purpose; do
			if conda_list_serves "$list" "$purpose"; then need_conda "$list"; fi
		done
	done
	[[ " $* " == *" test "* ]] || return 0
	for list in tools/packages/npm-*.txt; do
		list=${list#*/npm-}
		need_npm "${list%.txt}"
	done
}
