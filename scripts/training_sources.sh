# shellcheck shell=bash
# What the scripts that prepare training data share. Source it with DEST as the only argument.
#
# FORGERY_GIT_URL says where to clone from, with OWNER and NAME standing for the repository.
set -euo pipefail
export LC_ALL=C

if [[ $# -ne 1 || $1 == -* ]]; then
  echo "usage: $0 DEST" >&2
  exit 2
fi

# need_tools PACKAGES TOOL...
need_tools() {
  local tool
  for tool in "${@:2}"; do
    command -v "$tool" >/dev/null || { echo "$tool is missing: install $1" >&2; exit 1; }
  done
}

mkdir -p "$1/held-out"
dest=$(realpath "$1")
work=$(mktemp -d "$dest/.work-XXXXXX")
trap 'rm -rf "$work"' EXIT
clone=$work/clone train=$work/train held_out=$work/held-out

# check_out OWNER NAME COMMIT PATH... fetches only those paths of that commit into $clone.
check_out() {
  local url=${FORGERY_GIT_URL:-https://github.com/OWNER/NAME.git}
  url=${url//OWNER/$1}
  url=${url//NAME/$2}
  if [[ -d $url ]]; then
    git clone --quiet --no-checkout --shared "$url" "$clone"
  else
    git clone --quiet --no-checkout --filter=blob:none "$url" "$clone"
  fi
  git -C "$clone" sparse-checkout set --no-cone "${@:4}"
  git -C "$clone" checkout --quiet --detach "$3"
}

# prepare_all NAME... calls prepare_NAME, which fills $train and $held_out, for each folder that is not there yet.
prepare_all() {
  local name
  for name in "$@"; do
    [[ -e $dest/$name ]] && continue
    echo "Preparing $dest/$name" >&2
    rm -rf "$clone" "$held_out"
    mkdir "$train" "$held_out"
    "prepare_$name"
    if [[ -n $(ls "$held_out") && ! -e $dest/held-out/$name ]]; then mv "$held_out" "$dest/held-out/$name"; fi
    mv "$train" "$dest/$name"  # last, so that an interrupted run leaves no half-filled folder
  done
}
