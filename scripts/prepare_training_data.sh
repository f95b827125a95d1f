#!/usr/bin/env bash
# Lays out the training photos as DEST/{duts,coco,imagenet,codec,dreambooth}, each a folder for `forgery train
# --photos`, and keeps some out of training under DEST/held-out. Folders that are already there are left alone.

# shellcheck source=scripts/training_sources.sh
source "$(dirname "$0")/training_sources.sh"
need_tools "git and libjpeg-turbo-progs" git jpegtran djpeg cjpeg

# Every 50th photo, in name order, is held out.
prepare_duts() {
  check_out aviroshkovan DUTS-TR e08375297908cacbca05f2d3780e0ad813490eb9 DUTS-TR-Image DUTS-TR-Mask
  mv "$clone/DUTS-TR-Image" "$train/images"
  mv "$clone/DUTS-TR-Mask" "$train/masks"
  mkdir "$held_out/images" "$held_out/masks"
  local photos=("$train"/images/*.jpg) index
  for ((index = 49; index < ${#photos[@]}; index += 50)); do
    mv "${photos[index]}" "$held_out/images"
    mv "$train/masks/$(basename "${photos[index]}" .jpg).png" "$held_out/masks"
  done
}

# Not val2017: CocoGlide was made from those photos.
prepare_coco() {
  check_out lightly-ai coco128_yolo 6d6f7a059ea63efffdbe48aca2d52c04d4c510e9 images/train2017
  mv "$clone"/images/train2017 "$train"
}

# Unlike DUTS, these have mostly kept their finest colour. The few large ones would only slow the loader.
prepare_imagenet() {
  check_out EliSchwartz imagenet-sample-images bc69043e2862758a1906c6a24a792bb28c6bb2ff '*.JPEG'
  find "$clone" -name '*.JPEG' -size -400k -exec mv -t "$train" {} +
}

prepare_codec() {
  check_out imazen codec-corpus 55decfe826d350815e3af3b5ac69b882fb2943d3 CID22 kodak
  mv "$clone/CID22" "$clone/kodak" "$train"
}

# Decoding one of these large photos costs more than synthesizing from it, so each becomes two small ones: its centre,
# cut without loss, and the whole of it shrunk. Held-out subjects stay as they are.
prepare_dreambooth() {
  check_out google dreambooth 4f887af7970a06fc0cd3adaa1d0b368547d6a1d0 dataset
  mv "$clone"/dataset/{backpack,cat2,clock,dog6,vase} "$held_out"
  local side=512 photo name width height eighths
  for photo in "$clone"/dataset/*/*.jpg; do
    name=$train/$(basename "$(dirname "$photo")")-$(basename "$photo" .jpg)
    djpeg -grayscale -outfile "$work/grey.pgm" "$photo"
    { read -r _ && read -r width height; } <"$work/grey.pgm"
    jpegtran -copy none -crop "${side}x$side+$(((width - side) / 2))+$(((height - side) / 2))" "$photo" >"$name-centre.jpg"
    eighths=$((8 * side / (width < height ? width : height) + 1))
    djpeg -scale "$eighths/8" "$photo" | cjpeg -quality 98 -sample 1x1 >"$name-shrunk.jpg"
  done
}

prepare_all duts coco imagenet codec dreambooth
