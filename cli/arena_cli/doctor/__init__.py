"""`arena doctor`: is this machine fit to grade?"""
