"""Wordnets, reduced to one question: which words are directly related to this one?"""
