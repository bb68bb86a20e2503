# Each benchmark NAME is run by NAME.sh beside this file; see `./dev bench`.
