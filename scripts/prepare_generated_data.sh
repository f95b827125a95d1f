#!/usr/bin/env bash
# Lays out generated images as DEST/SOURCE/FAMILY/GENERATOR, each a folder for `forgery train --generated
# FAMILY/GENERATOR=FOLDER`, and keeps some out of training under DEST/held-out. Sources that are already there are left
# alone.

# shellcheck source=scripts/training_sources.sh
source "$(dirname "$0")/training_sources.sh"
need_tools "git and imagemagick" git convert

# add_tiles IMAGE FOLDER NAME. Decoding a large PNG costs more than training on a crop of it, so each becomes up to four
# uncompressed tiles, cut from its middle.
add_tiles() {
  mkdir -p "$2"
  convert "$1" -alpha off -gravity center -crop 512x512+0+0 +repage +gravity -crop 256x256 +repage -strip \
    -define png:compression-level=0 -define png:compression-filter=0 "PNG24:$2/$3-%d.png"
}

add_copy() {
  mkdir -p "$2"
  cp "$1" "$2/$3.${1##*.}"
}

# Prompts that differ in a few words stay together: those that start with one of these words are held out.
prepare_imagen() {
  check_out dcsan imagen c6f37ebed13ee57a51055235c70621c6ae80521f output/renders
  local -A labels=([dmin]=autoregressive/dall-e-mini [glid3]=diffusion/glid-3-xl
    [ldif]=diffusion/latent-diffusion [midj]=diffusion/midjourney [stab]=diffusion/stable-diffusion)
  local prefix image prompt name
  for prefix in "${!labels[@]}"; do
    for image in "$clone"/output/renders/*/"$prefix"-*.png; do
      prompt=$(basename "$(dirname "$image")") name=$prompt-$(basename "$image" .png)
      case ${prompt%%-*} in
        aerial | mick | noahs | rainy | two | woman) add_copy "$image" "$held_out/${labels[$prefix]}" "$name" ;;
        *) add_tiles "$image" "$train/${labels[$prefix]}" "$name" ;;
      esac
    done
  done
}

# Its prompts are not recorded, so none is held out. The safety filter's placeholder is the only file that repeats.
prepare_txt2img() {
  check_out JoshCLWren stable-diffusion 914937052c8b691e59f38170962d23c33784e88c outputs/txt2img-samples/samples
  local image
  sha256sum "$clone"/outputs/txt2img-samples/samples/*.png | sort | uniq --unique --check-chars=64 |
    while read -r _ image; do add_tiles "$image" "$train/diffusion/stable-diffusion" "$(basename "$image" .png)"; done
}

prepare_portraits() {
  check_out faker-js assets-person-portrait 63aef57b5a839aebe3ad913ec7c76469aabbb6c5 male/512 female/512
  local image folder
  for image in "$clone"/{male,female}/512/*.jpg; do
    if [[ $image == *0.jpg ]]; then folder=$held_out; else folder=$train; fi
    add_copy "$image" "$folder/diffusion/stable-diffusion-3" "$(basename "${image%/512/*}")-$(basename "$image" .jpg)"
  done
}

# Four models turned the same 50 photos. Every fifth photo is held out, with all that was made of it.
prepare_cyclegan() {
  check_out blechn 3dcv-final 2580336b34a319e49c684b8abe652e4f8a0f9777 'results/*/test_latest/images/*_fake.png'
  local model image index name
  for model in "$clone"/results/*; do
    index=0
    for image in "$model"/test_latest/images/*_fake.png; do
      name=$(basename "$model")-$(basename "$image" .png)
      if ((index++ % 5 == 4)); then
        add_copy "$image" "$held_out/gan/cyclegan" "$name"
      else
        add_tiles "$image" "$train/gan/cyclegan" "$name"
      fi
    done
  done
}

prepare_all imagen txt2img portraits cyclegan
